from benchmarks.harness import run_studies
from benchmarks.mil.accuracy import classic, held_out, methods
from benchmarks.mil.generated import logic, rare_witnesses, regression
from benchmarks.mil.speed import speed_auto, speed_distances, speed_large

run_studies(
    classic, held_out, methods, rare_witnesses, logic, regression, speed_auto, speed_distances, speed_large
)
