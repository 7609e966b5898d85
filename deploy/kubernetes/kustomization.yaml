apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources: [server.yaml, client.yaml]
# Put your registry before each newName.
images:
  - { name: chirpgrid-server, newName: chirpgrid-server }
  - { name: chirpgrid-client, newName: chirpgrid-client }
