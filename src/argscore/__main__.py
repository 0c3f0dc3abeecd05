"""`python -m argscore`, which `accelerate launch -m` needs."""

from argscore.cli.main import app

if __name__ == "__main__":
    app(prog_name="argscore")
