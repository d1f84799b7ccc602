"""The figure editor: a true preview beside the forms that change a figure's edits."""
