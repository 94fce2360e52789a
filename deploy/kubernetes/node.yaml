apiVersion: apps/v1
kind: Deployment
metadata:
  name: agent-reach-stores
spec:
  replicas: 2
  selector:
    matchLabels: {app.kubernetes.io/name: agent-reach-stores}
  template:
    metadata:
      labels: {app.kubernetes.io/name: agent-reach-stores}
    spec:
      terminationGracePeriodSeconds: 35  # a node gives its calls 25 s
      automountServiceAccountToken: false
      enableServiceLinks: false
      securityContext:
        runAsNonRoot: true
        seccompProfile: {type: RuntimeDefault}
      containers:
        - name: node  # it listens nowhere, so it has no probes; the servers watch its heartbeats
          image: agent-reach:local
          args: [node, "stores:agent", --url, "http://agent-reach:8000"]
          env:
            - name: REACH_NODE_TOKEN
              valueFrom:
                secretKeyRef: {name: agent-reach-stores, key: token}
          resources:
            requests: {cpu: 100m, memory: 128Mi}
            limits: {memory: 512Mi}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
