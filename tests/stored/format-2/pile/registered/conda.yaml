dependencies:
- python=3.11.7
- pip
- pip:
  - mlflow==3.19.0
  - numpy==2.4.6
  - pandas==3.1.2
