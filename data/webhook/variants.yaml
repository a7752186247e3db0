# Example arguments give a shape and no words. This measures what words would add.
described:
  webhook: Report an incident. Call this when the user says that a service has a fault.
  webhook.service: One-word name of the faulty service.
  webhook.severity: 1 if it is down, 2 if it is slow, 3 if it only looks wrong.
  webhook.regions: Each affected region, as eu, us or asia.
  webhook.reporter.team: One-word name of the user's team.
  webhook.reporter.email: Email address that the user gave for replies.
