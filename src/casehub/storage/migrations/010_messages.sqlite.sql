CREATE TRIGGER hand_over AFTER UPDATE OF message ON receivers WHEN NEW.message IS NOT NULL
BEGIN
    INSERT INTO jobs (case_number, name, address, due, tenant)
    SELECT number, 'receive/' || NEW.wait || '/' || NEW.item, 'engine', NEW.due, tenant
    FROM cases WHERE number = NEW.case_number;
END;
