"""From code groups to hashed features and layout figures."""
