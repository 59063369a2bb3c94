"""The two papers that bitjoule implements, redrawn, with their claims put to the test."""
