"""The nested-bigram methods of Paek and Mohan (2025), for comparison with the product's own."""
