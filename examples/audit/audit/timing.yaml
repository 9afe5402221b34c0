# This file keeps the example from inheriting the configuration of the repository around it.
