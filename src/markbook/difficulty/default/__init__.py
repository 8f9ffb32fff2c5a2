"""The default predictor: several small models of a question's text, blended by how well each transfers."""
