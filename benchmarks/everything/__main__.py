from benchmarks.commands.speed import speed_commands, speed_startup
from benchmarks.everything.estimators import estimators, one_bag
from benchmarks.everything.readers import readers
from benchmarks.harness import run_studies

if __name__ == "__main__":  # the processes of the cases may import this module
    run_studies(estimators, one_bag, readers, speed_startup, speed_commands)
