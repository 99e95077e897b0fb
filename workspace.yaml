# For `dagster dev` or a deployment. SLATEHOUSE_PROJECT names the project's folder.
load_from:
  - python_module:
      module_name: slatehouse.definitions
      location_name: slatehouse
