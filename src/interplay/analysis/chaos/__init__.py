"""Order and chaos in any flow: exponents, sections, returns and time averages."""
