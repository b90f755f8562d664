"""What several methods are made of: checks, scaling, neighbours, blends, trees and networks."""
