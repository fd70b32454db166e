from .measures import Measures as Measures
from .recipe import Recipe as Recipe
from .sampling import Runs as Runs
from .sampling import cross_validate as cross_validate
from .sampling import sample_runs as sample_runs
from .sampling import train_runs as train_runs
from .trainer import Trainer as Trainer
from .workers import Workers as Workers
