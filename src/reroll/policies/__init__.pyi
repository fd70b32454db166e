from .curves import Curves as Curves
from .curves import time_per_success as time_per_success
from .learning import learn_policy as learn_policy
from .policy import Policy as Policy
