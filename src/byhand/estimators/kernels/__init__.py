"""What K-Means, the neighbours and the silhouette share: compiled code and threads."""
