# yaml-language-server: $schema=./watchbill.schema.json
# Each weekday, tells each subscriber what is new in some feeds and in a GitHub repository.

tools:
  http:
    github:
      base_url: ${GITHUB_API_URL:-https://api.github.com}
      description: The GitHub REST API.
      headers:
        Authorization: Bearer ${GITHUB_TOKEN:-}
        Accept: application/vnd.github+json
  # GitHub's answers are long.
  max_result_chars: 60000

agents:
  editor:
    prompt: >
      You write a short personal digest. Report only what has happened since the last successful run
      started (or in the last day, if there has been none) and is in no earlier report. Give each item
      one line with its link, and put first what concerns the subscriber. If a source cannot be read,
      say so. If every source was read and nothing is new, call nothing_to_report.
    tools: [fetch_url, github]
    hosts: ["${FEED_HOST:-nodejs.org}"] # where fetch_url may go: list the host of each feed

channels:
  mail:
    platform: email
    base_url: ${SMTP_URL:-smtp://localhost:1025}
    from: ${MAIL_FROM:-watchbill@example.com}
    # user: ${SMTP_USER}
    # password: ${SMTP_PASSWORD}

robots:
  digest:
    display_name: Morning digest
    per_subscriber: true
    settings: { github: Your GitHub name }
    clock: { times: ["09:00"], days: [Mon, Tue, Wed, Thu, Fri] } # in each subscriber's own zone
    plan:
      - agent: editor
        description: |
          Read these RSS or Atom feeds: ${FEEDS:-https://nodejs.org/en/feed/vulnerability.xml}
          Then read the activity of the repository ${GITHUB_REPO:-nodejs/node} on GitHub: its
          /releases?per_page=3, and its /issues?sort=updated&per_page=10&since=TIME. For what concerns the
          subscriber, read the issues again with &mentioned=NAME and with &assignee=NAME.
    budget: { tokens: 200000, steps: 30 }
    deliver:
      - { channel: mail, to: ann@example.com, with: { github: ann, tz: Europe/Berlin } }
