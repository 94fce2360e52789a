apiVersion: apps/v1
kind: Deployment
metadata:
  name: agent-reach
spec:
  replicas: 2
  strategy:
    rollingUpdate: {maxUnavailable: 0, maxSurge: 1}
  selector:
    matchLabels: {app.kubernetes.io/name: agent-reach}
  template:
    metadata:
      labels: {app.kubernetes.io/name: agent-reach}
    spec:
      terminationGracePeriodSeconds: 45  # above the pause before SIGTERM and server.drain_s together
      automountServiceAccountToken: false
      enableServiceLinks: false
      securityContext:
        runAsNonRoot: true
        fsGroup: 10001
        seccompProfile: {type: RuntimeDefault}
      topologySpreadConstraints:
        - maxSkew: 1
          topologyKey: kubernetes.io/hostname
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels: {app.kubernetes.io/name: agent-reach}
      containers:
        - name: server
          image: agent-reach:local
          args: [serve, --host, 0.0.0.0, --port, "8000"]
          ports:
            - {name: http, containerPort: 8000}
          env:
            - name: POD_IP
              valueFrom:
                fieldRef: {fieldPath: status.podIP}
            - name: REACH_API_TOKEN
              valueFrom:
                secretKeyRef: {name: agent-reach, key: api-token}
            - name: REACH_STORE_URL
              valueFrom:
                secretKeyRef: {name: agent-reach, key: store-url}
            - name: REACH_REDIS_URL
              valueFrom:
                secretKeyRef: {name: agent-reach, key: redis-url}
            - name: REACH_BROKER_URL
              valueFrom:
                secretKeyRef: {name: agent-reach, key: broker-url}
          startupProbe:
            httpGet: {path: /healthz, port: http}
            periodSeconds: 3
            timeoutSeconds: 3
            failureThreshold: 60
          livenessProbe:  # not /readyz: a restart does not bring the store back
            httpGet: {path: /healthz, port: http}
            periodSeconds: 10
            timeoutSeconds: 5
          readinessProbe:
            httpGet: {path: /readyz, port: http}
            periodSeconds: 5
            timeoutSeconds: 4
            failureThreshold: 2
          lifecycle:
            preStop:  # the Service stops sending requests before the server starts refusing them
              exec:
                command: [sleep, "5"]
          resources:
            requests: {cpu: 500m, memory: 1Gi}
            limits: {memory: 2Gi}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: settings, mountPath: /project/config/settings.yaml, subPath: settings.yaml, readOnly: true}
            - {name: data, mountPath: /project/.reach}
            - {name: tmp, mountPath: /tmp}
      volumes:
        - {name: settings, configMap: {name: agent-reach}}
        - {name: data, emptyDir: {}}
        - {name: tmp, emptyDir: {}}
---
apiVersion: v1
kind: Service
metadata:
  name: agent-reach
spec:
  selector: {app.kubernetes.io/name: agent-reach}
  ports:
    - {name: http, port: 8000, targetPort: http}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: agent-reach
spec:
  maxUnavailable: 1
  selector:
    matchLabels: {app.kubernetes.io/name: agent-reach}
