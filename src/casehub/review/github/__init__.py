"""Reviews of GitHub's pull requests, driven by its webhook. No web framework is needed."""

from casehub.review.github.integration import GitHubIntegration

__all__ = ["GitHubIntegration"]
