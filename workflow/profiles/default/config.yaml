# What `rallyflow run` does unless told otherwise.
cores: all
