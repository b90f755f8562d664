prompts:
  - {label: short, raw: "In {{language}}: {{item.question}}"}
  - {label: helped, raw: "In {{language}}: {{item.question}} Remember that {{hint}}"}
providers: [echo]
defaultTest:
  assert: [{type: contains, value: "{{item.answer}}"}]
tests:
  - vars:
      language: [French, Welsh]
      item: {question: "What colour is the lamp?", answer: GOLD}
      hint: lamps shine.
