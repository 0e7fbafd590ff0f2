"""The ALVINN homework with one thing changed: do more hidden units steer better?"""

from bugbot import alvinn

sets = alvinn.simulated_sets()  # or alvinn.read_sets("alvinn_data.mat")

for hidden in (4, 8, 16):
    recipe = alvinn.Recipe(hidden=hidden, decay=0.01)
    training = alvinn.train(sets.train, sets.cv, recipe)
    _, outputs = alvinn.forward(training.best_cv_net, sets.cv.patterns)
    directions, _ = alvinn.extract_direction(outputs)
    miss = abs(directions - sets.cv.positions).mean()
    print(f"{hidden} hidden units: misses by {miss:.2f} outputs")
