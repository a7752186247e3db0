name: paramlab
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python=3.11
  - jupyterlab
  - ipywidgets
  - pandas
  - jsonschema
  - pip
  - pip:
      - -e .
