workers:
  field_investigator:
    address: unused
teams:
  variety: {}
