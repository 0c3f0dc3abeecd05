"""What every task needs: errors, files, tables, configuration and the sentence encoder."""
