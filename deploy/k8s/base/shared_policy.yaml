# Written by `cardmesh k8s`. Change it with an overlay, or write it again.
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: cardmesh.shared
  labels:
    app.kubernetes.io/part-of: cardmesh
spec:
  podSelector:
    matchLabels:
      app.kubernetes.io/part-of: cardmesh
  policyTypes:
  - Ingress
  - Egress
  ingress:
  - from:
    - podSelector:
        matchLabels:
          cardmesh/scraper: 'true'
    - namespaceSelector:
        matchLabels:
          cardmesh/scraper: 'true'
    ports:
    - port: 9464
  egress:
  - ports:
    - port: 53
      protocol: UDP
    - port: 53
      protocol: TCP
  - to:
    - namespaceSelector: {}
    ports:
    - port: 4317
    - port: 4318
    - port: 11434
  - to:
    - ipBlock:
        cidr: 0.0.0.0/0
        except:
        - 10.0.0.0/8
        - 100.64.0.0/10
        - 172.16.0.0/12
        - 192.168.0.0/16
        - 169.254.0.0/16
    ports:
    - port: 443
