# Written by `cardmesh k8s`. Change it with an overlay, or write it again.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
- supervisor.yaml
- reporter.yaml
- field-investigator.yaml
- dus-examiner.yaml
- checklist-clerk.yaml
- gateway.yaml
- shared_policy.yaml
configMapGenerator:
- name: cardmesh-settings
  literals:
  - CARDMESH_TLS_CA=/etc/cardmesh/tls/ca.crt
  - CARDMESH_TLS_CERT=/etc/cardmesh/tls/tls.crt
  - CARDMESH_TLS_KEY=/etc/cardmesh/tls/tls.key
