"""The exports of other tracing products. A row becomes the span that the product's own SDK would have sent."""
