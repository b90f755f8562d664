prompts:
  - "Please answer this: {{ q | trim }}\nSource: {{source}}{# not {{answer}} #}"
  - '[{"role": "system", "content": "Give the answer."}, {"role": "user", "content": "{{source}} {{q}}"}]'
providers: [echo]
defaultTest:
  assert:
    - {type: contains, value: "{{answer}}", metric: found}
    - {type: contains, value: Please, metric: polite}
tests:
  - vars: {q: "What colour is the bridge?", source: "file://bridge.txt", answer: red}
  - vars: {q: "What colour is the kettle?", source: "file://kettle.txt", answer: GOLD}
  - vars: {q: "What colour is the {{thing}}?", thing: lamp, source: Nothing is known., answer: GOLD}
