"""Makes the weights of `retint restore`, from the views that the prior is trained on."""
