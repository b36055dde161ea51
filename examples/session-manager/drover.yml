# A stack with no secret and no network. It reaches the instances that have this tag, as docs/ec2.md describes.
sshUser: ec2-user
sessionManager: { ManagedBy: drover }
instanceConnect: { ManagedBy: drover }
