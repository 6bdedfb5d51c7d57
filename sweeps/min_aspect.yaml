# rai-tracker sweep FILE --sensitive COL --preset min_aspect
# Which clustering has no weak side?
objective: min_aspect
