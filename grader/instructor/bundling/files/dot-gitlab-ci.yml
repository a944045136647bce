# Grades all that is in submissions/. This repository holds the answer key: keep it private.
grade:
  image: python:3.12
  timeout: 2 hours
  variables:
    GIT_SUBMODULE_STRATEGY: normal
    # Student code must not see the key or the job's token. Where the runner allows no sandbox,
    # the job stops; `auto` grades without one.
    SANDBOX: require
  before_script:
    - apt-get update -qq
    - apt-get install -y -qq bubblewrap
  script:
    - scratch=$(mktemp -d)
    - AUTOGRADER_ROOT="$scratch" bash setup.sh
    - >-
      "$scratch/venv/bin/gradkit" grade submissions --out graded
      --course . --assignment "$(ls keys)" --sandbox "$SANDBOX"
  artifacts:
    paths:
      - graded
      - marking
