workers:
  dus_examiner:
    module: cardmesh.services.workers.variety.dus_examiner:worker
teams:
  variety: {}
