frameworks:
  definition_file:
    - "{root}/resources/frameworks.yaml"
    - "{user}/frameworks.yaml"
