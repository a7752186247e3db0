system: >-
  You report incidents through the webhook. Severity is 1 for an outage, 2 for slowness and 3 for a cosmetic fault.
  The regions are eu, us and asia.
trigger:
  title: "SEV{{properties.severity}}: {{properties.service}}"
  priority: "{{properties.severity}}"
  regions: "{{properties.regions}}"
  reply_to: "{{properties.reporter.email}}"
  raised_by: "{{properties.reporter}}"
