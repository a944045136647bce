# Checks your answers on every push. Keep the repository private: it holds your answers.
check:
  image: python:3.12
  timeout: 20 minutes
  script:
    - sh .ci/install.sh
    - python -m grader ci --out gradkit-report
  artifacts:
    when: always
    paths:
      - gradkit-report
    reports:
      junit: gradkit-report/junit.xml
      codequality: gradkit-report/code-quality.json
