from cardmesh.plans import tasks_from as tasks_from
