"""What a high score can hide, each as a code and a sentence with its figures."""
