# The rules' environment under `--sdm conda`. rallyflow itself comes from the install that runs Snakemake.
channels:
  - conda-forge
dependencies:
  - python=3.11
  - pip
  - pip:
      - ai-edge-litert==2.4.1
      - av==18.1.1
      - bvhio==1.5.4
      - cma==4.6.0
      - filterpy==2.0.0
      - flatbuffers==26.12.11
      - jinja2==3.1.6
      - matplotlib==3.11.2
      - mujoco==4.2.0
      - numpy==2.4.6
      - opencv-python-headless==5.1.0.95
      - pandas==3.1.2
      - platformdirs==4.16.0
      - pydantic==2.14.4
      - pyyaml==6.0.5
      - scipy==1.17.1
      - snakemake==9.27.2
      - threadpoolctl==3.8.0
      - torch==2.13.0
      - tqdm==4.70.2
      - trc-data-reader==0.4.1
