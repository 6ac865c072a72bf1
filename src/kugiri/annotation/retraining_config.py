"""How often and how strongly a project retrains its model from annotations."""

# Schedule in the web app (`web.training_worker`). An annotated component is retrained after every answer.

# The interval between checks for answers that another process has written to the project file.
RETRAIN_POLL_INTERVAL_SECONDS = 1.0
# The time without an answer after which the components downstream of an annotated one are retrained too.
DOWNSTREAM_RETRAIN_DELAY_SECONDS = 5.0

# Schedule in a simulation (`annotation.simulation`). The larger of these two intervals applies.

SIMULATION_RETRAIN_INTERVAL_ANSWERS = 5
# As a fraction of the answers so far.
SIMULATION_RETRAIN_INTERVAL_FRACTION = 0.04

# Strength (`annotation.incremental_trainer`). Annotations are few and the model should fit each one, so the learning
# rates are higher than those for a corpus.

SEGMENTER_LEARNING_RATE = 1.0
# The softmax margin that is added to the scores of incorrect tags.
SEGMENTER_MARGIN = 5.0
SEGMENTER_EPOCHS = 15
# The initial AdaGrad accumulator of general features (character classes and lexicon matches). Queries are a biased
# sample, so these features are updated more slowly than lexical ones.
SEGMENTER_INITIAL_ACCUMULATOR = 30.0

# The factor on each component's default learning rate. It is 1 for a component that is not listed.
LEARNING_RATE_MULTIPLIERS = {"tags": 3.0, "entities": 2.0, "trees": 6.0}
