"""The sensor stage: from radiance to stored pixels."""
