# @package _global_
experiment_name: default
