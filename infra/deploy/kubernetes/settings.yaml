# Edit the values here and the image in each deployment. Then make the secret, and apply the folder:
#
#   kubectl create secret generic linkmill \
#     --from-literal=LINKMILL_SECRET="$(openssl rand -hex 32)" \
#     --from-literal=LINKMILL_ADMIN_KEY="$(openssl rand -hex 32)" \
#     --from-literal=LINKMILL_AMQP_URL=amqps://... --from-literal=LINKMILL_REDIS_URL=rediss://...
#   kubectl apply -f infra/deploy/kubernetes
apiVersion: v1
kind: ConfigMap
metadata:
  name: linkmill
data:
  LINKMILL_BASE_URL: https://go.example.com
  LINKMILL_STORE: dynamodb
  LINKMILL_DYNAMODB_TABLE: linkmill
  AWS_REGION: us-east-1
  # The addresses of your ingress or load balancer, and no others.
  LINKMILL_TRUSTED_PROXIES: 192.0.2.0/28
---
apiVersion: v1
kind: ServiceAccount
metadata:
  name: linkmill
  annotations:
    # A role with the policy of cloudformation.yaml.
    eks.amazonaws.com/role-arn: arn:aws:iam::111122223333:role/linkmill
automountServiceAccountToken: false
