prompts: ["{{q}}"]
providers:
  - {id: "file://toy.js", config: {temperature: 0, apiKey: SECRET1}}
  - {id: "file://toy.js", config: {temperature: 1, apiKey: SECRET2}}
  - {id: "file://toy.js", label: flaky, config: {failsOn: kettle, throwsOn: lamp}}
evaluateOptions: {repeat: 2}
defaultTest:
  assert: [{type: contains, value: "{{answer}}"}]
tests:
  - vars: {q: "Is the bridge red?", answer: red}
  - vars: {q: "Is the kettle blue?", answer: blue}
  - vars: {q: "Is the lamp green?", answer: GOLD}
