apiVersion: apps/v1
kind: Deployment
metadata:
  name: linkmill-gateway
spec:
  selector:
    matchLabels: &labels { app.kubernetes.io/name: linkmill, app.kubernetes.io/component: gateway }
  strategy:
    rollingUpdate: { maxUnavailable: 0 }
  template:
    metadata:
      labels: *labels
    spec:
      serviceAccountName: linkmill
      enableServiceLinks: false
      terminationGracePeriodSeconds: 40
      securityContext:
        runAsNonRoot: true
        seccompProfile: { type: RuntimeDefault }
      topologySpreadConstraints:
        - maxSkew: 1
          topologyKey: topology.kubernetes.io/zone
          whenUnsatisfiable: ScheduleAnyway
          labelSelector: { matchLabels: *labels }
      containers:
        - name: gateway
          image: registry.example.com/linkmill:0.1.0
          args: [serve, --roles, gateway]
          envFrom:
            - configMapRef: { name: linkmill }
            - secretRef: { name: linkmill }
          env:
            # Serves on until the load balancer has noticed that the pod is going.
            - { name: LINKMILL_DRAIN_DELAY_SECONDS, value: "10" }
          ports:
            - { name: http, containerPort: 8080 }
          startupProbe:
            httpGet: { path: /healthz, port: http }
            periodSeconds: 2
            failureThreshold: 60
          livenessProbe:
            httpGet: { path: /healthz, port: http }
            timeoutSeconds: 5
          readinessProbe:
            httpGet: { path: /readyz, port: http }
            periodSeconds: 2
            timeoutSeconds: 2
          resources:
            requests: { cpu: "1", memory: 2Gi }
            limits: { memory: 2Gi }
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: { drop: [ALL] }
          volumeMounts:
            - { name: scratch, mountPath: /tmp }
      volumes:
        - { name: scratch, emptyDir: {} }
---
apiVersion: v1
kind: Service
metadata:
  name: linkmill-gateway
spec:
  selector: { app.kubernetes.io/name: linkmill, app.kubernetes.io/component: gateway }
  ports:
    - { name: http, port: 80, targetPort: http }
---
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata:
  name: linkmill-gateway
spec:
  scaleTargetRef: { apiVersion: apps/v1, kind: Deployment, name: linkmill-gateway }
  minReplicas: 3
  maxReplicas: 20
  metrics:
    - type: Resource
      resource:
        name: cpu
        target: { type: Utilization, averageUtilization: 60 }
  behavior:
    # A gateway that goes takes its warm cache with it.
    scaleDown: { stabilizationWindowSeconds: 600 }
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: linkmill-gateway
spec:
  maxUnavailable: 1
  selector:
    matchLabels: { app.kubernetes.io/name: linkmill, app.kubernetes.io/component: gateway }
