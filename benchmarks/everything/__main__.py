from benchmarks.app.speed import speed_commands, speed_startup
from benchmarks.everything.estimators import estimators, one_bag
from benchmarks.files.speed import speed_arff, speed_csv
from benchmarks.harness import run_studies

if __name__ == "__main__":  # the processes of the cases may import this module
    run_studies(estimators, one_bag, speed_csv, speed_arff, speed_startup, speed_commands)
