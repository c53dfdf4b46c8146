from benchmarks.commands.speed import speed_commands, speed_startup
from benchmarks.harness import run_studies

run_studies(speed_startup, speed_commands)
