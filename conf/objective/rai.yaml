name: rai  # The mean of the four aspects. Any one aspect or score can be named here instead.
