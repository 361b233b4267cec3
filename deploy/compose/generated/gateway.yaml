gateway:
  hosts:
  - ${CARDMESH_INGRESS_HOST:-localhost}
  - gateway
  - gateway.${CARDMESH_NAMESPACE:-default}
  - gateway.${CARDMESH_NAMESPACE:-default}.svc
  - gateway.${CARDMESH_NAMESPACE:-default}.svc.cluster.local
supervisor:
  require_keys: ${CARDMESH_REQUIRE_KEYS:-true}
workers:
  unused:
    address: unused
teams:
  unused: {}
