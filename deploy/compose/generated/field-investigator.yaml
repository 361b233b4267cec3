workers:
  field_investigator:
    module: cardmesh.services.workers.variety.field_investigator:worker
teams:
  variety: {}
